import { hasOption, valuesOf } from "../arguments.js";
import { CHANGES_SETTINGS, high } from "../finding.js";
import type { Entry } from "./program.js";

const WRECKS_DISK = "erases or repartitions a disk";
const STOPS_MACHINE = "stops the machine";

/** Programs that look at or change the machine. */
export const SYSTEM: readonly Entry[] = [
  {
    names: `
      pidof pstree top htop free uptime vmstat iostat uname arch nproc whoami id groups who w last
      logname tty locale getconf lscpu lsblk lsusb lspci lsmod lsb_release blkid findmnt sw_vers vm_stat
      system_profiler netstat ss uuidgen atq fc-list lshw lsmem lsns lslocks mpstat pidstat sar pmap pwdx users getenforce`,
    safe: "...",
  },
  { names: "getent", safe: "...", high: { "reads credentials": "shadow|gshadow" } },
  { names: "date gdate", valued: "-d -r -f", safe: "...", high: { "sets the clock": "-s|--set, 0*|1* !-j" } },
  { names: "hostname", safe: "$", high: { [CHANGES_SETTINGS]: "*" } },
  { names: "nvidia-smi", safe: "...", high: { [CHANGES_SETTINGS]: "-r|-pl|-pm|--gpu-reset" } },
  {
    names: "dmesg journalctl",
    safe: "...",
    high: { "erases the system's log": "-C|--clear|--vacuum-*|--rotate" },
  },
  {
    names: "shutdown reboot halt poweroff init telinit kexec killall5",
    dangerous: { [STOPS_MACHINE]: "..." },
  },
  {
    names:
      "mkfs mkfs.* mke2fs mkswap mkdosfs mkntfs newfs* wipefs blkdiscard lvremove vgremove pvremove pvcreate nwipe flashrom",
    dangerous: { [WRECKS_DISK]: "..." },
  },
  {
    names: "fdisk sfdisk cfdisk gdisk sgdisk parted",
    safe: "-l|--list",
    dangerous: { [WRECKS_DISK]: "!-l|--list" },
  },
  {
    names: "diskutil zfs zpool btrfs cryptsetup mdadm hdparm nvme badblocks",
    safe: "list|info|status|get",
    high: {
      "changes a disk":
        "*mount*|rollback|set|close|repair*|detach|remove|offline, * delete, --stop|--fail|--remove",
    },
    dangerous: {
      [WRECKS_DISK]: `
        erase*|*Erase|zeroDisk|randomDisk|partitionDisk|reformat|destroy|luksFormat|format|sanitize, apfs delete*|erase*,
        -w|--zero-superblock|--create|--security-erase*`,
    },
  },
  {
    names: "systemctl launchctl supervisorctl rc-service",
    safe: "status|show|cat|list*|is-*|print, $",
    high: {
      "changes the system's services": `
        start|stop|*restart|reload|kill|enable|disable|mask|unmask|isolate|edit|set-*|daemon-re*|load|unload|boot*|remove|kickstart|shutdown`,
    },
    dangerous: { [STOPS_MACHINE]: "poweroff|reboot|halt|kexec|suspend|hibernate|rescue|emergency" },
  },
  {
    names: "service",
    safe: "* status, --status-all",
    high: { "changes the system's services": "* *start|stop|*reload" },
  },
  {
    names: `
      useradd userdel usermod adduser deluser groupadd groupdel groupmod passwd chpasswd gpasswd chsh chage
      visudo vipw sudoedit dscl setcap`,
    high: { "changes users or their privileges": "..." },
  },
  {
    names: `
      umount swapoff fsck fsck.* e2fsck tune2fs resize2fs lvreduce modprobe insmod rmmod mknod
      setenforce update-alternatives update-grub grub-install efibootmgr add-apt-repository apt-key
      update-rc.d csrutil spctl nvram pmset networksetup softwareupdate tmutil ifdown at batch`,
    high: { [CHANGES_SETTINGS]: "..." },
  },
  { names: "mount", safe: "$ !-a", high: { [CHANGES_SETTINGS]: "*, -a" } },
  { names: "sysctl", safe: "...", high: { [CHANGES_SETTINGS]: "-w|-p|--system, ... *=*" } },
  {
    names: "timedatectl hostnamectl localectl loginctl",
    safe: "$, status|show|list*",
    high: { [CHANGES_SETTINGS]: "set-*|terminate-*|kill-*|*able-linger, hostname *" },
  },
  { names: "defaults", safe: "read*", high: { [CHANGES_SETTINGS]: "write|delete" } },
  { names: "crontab", safe: "-l", high: { "replaces or removes scheduled jobs": "!-l" } },
  { names: "iptables ip6tables", safe: "-L|-S|--list", high: { "changes the firewall": "!-L|-S|--list" } },
  {
    names: "ufw nft firewall-cmd pfctl",
    safe: "status|list, --list-*|--state",
    high: {
      "changes the firewall":
        "enable|disable|reset|allow|deny|delete|default|flush|add|insert, -d|-F|-f|--add-*|--remove-*|--panic-on",
    },
  },
  {
    names: "ip route ifconfig nmcli",
    safe: "$, * $, * show|list|get|status",
    high: { "changes the network": "... add|del|delete|set|flush|replace|down|up|off" },
  },
  {
    names: "restic borg kopia duplicity",
    high: { "deletes backups": "... forget|prune|delete|remove-* !-n|--dry-run" },
  },
  {
    names: "ssh-keygen",
    valued: "-f -t -N -C -b",
    safe: "-l|-F",
    rule(call, args) {
      const files = valuesOf(args, "-f");
      if (hasOption(args, "-l", "-F", "-y")) call.touch("use", files);
      else if (files.length > 0) call.touch("write", files);
      else call.note(high("changes the user's own keys or known hosts"));
    },
  },
  { names: "openssl", writes: "-out -keyout", safe: "version|rand|x509|dgst|sha256" },
];
