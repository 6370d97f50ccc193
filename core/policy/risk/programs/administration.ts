import { CHANGES_SETTINGS, INSTALLS } from "../finding.js";
import type { Entry } from "./program.js";

/** Tools whose purpose is to change a machine, so only the calls that look at it are listed. */
export const ADMINISTRATION: readonly Entry[] = [
  {
    names: `
      a2en* a2dis* aa-* update-ca-* update-initramfs update-locale locale-gen dpkg-reconfigure dpkg-divert
      do-release-upgrade dracut mkinitcpio grub-* grub2-* depmod iptables-restore ip6tables-restore wg-quick
      ifup dhclient setsebool semanage semodule chcon restorecon chkconfig rc-update newusers groupmems
      lvcreate lvextend lvresize lvchange lvrename vgcreate vgchange vgreduce pvmove growpart partprobe
      xfs_repair xfs_growfs debugfs fstrim ntpdate rtcwake nix-collect-garbage nixos-rebuild darwin-rebuild
      emerge xbps-install xbps-remove pkg_add pkg_delete installer kextload kextunload dseditgroup sysadminctl
      logrotate quotaon quotaoff setquota edquota exportfs chcpu pwconv pwunconv vigr faillock pam-auth-update
      authselect realm grubby kernel-install mokutil systemd-tmpfiles tzsetup sysrc tasksel unattended-upgrade
      fdesetup systemsetup bless diskpart bcdedit`,
    otherwise: CHANGES_SETTINGS,
  },
  { names: "ldconfig", safe: "-p|--print-cache", otherwise: CHANGES_SETTINGS },
  { names: "swapon", safe: "$ !-a|--all", otherwise: CHANGES_SETTINGS },
  { names: "losetup", safe: "$ !-D|--detach-all", otherwise: CHANGES_SETTINGS },
  { names: "hwclock", safe: "$ !-w|-s|--set|--systohc|--hctosys|--adjust", otherwise: "sets the clock" },
  { names: "auditctl", safe: "-l|-s", otherwise: CHANGES_SETTINGS },
  { names: "ethtool", safe: "* $ !-s|-K|-G|-A|-C|-L|-E|-r|-f", otherwise: "changes the network" },
  {
    names:
      "tc wg brctl bridge ipset iw resolvectl netplan arp conntrack ebtables rfkill udevadm bootctl fail2ban-client",
    safe: "$ !-F|-D|-d|-f, ... show|list|status|info|get|query, -L",
    otherwise: "changes the network or a device",
  },
  { names: "tcpdump tshark dumpcap", safe: "-r|-D", otherwise: "captures the machine's traffic" },
  {
    names: "dmsetup",
    safe: "ls|info|status|table",
    dangerous: { "removes disks from under the system": "remove_all|wipe_table" },
    otherwise: CHANGES_SETTINGS,
  },
  {
    names: "nginx apachectl apache2ctl httpd caddy postfix rndc",
    safe: "-t|-T|-v|-V, configtest|status|validate|version",
    high: { "changes the system's services": "-s|-k, stop|restart|reload|graceful*|flush|halt" },
  },
  { names: "certbot", safe: "certificates", otherwise: "changes the machine's certificates" },
  {
    names: "virsh lxc incus multipass vboxmanage qm pct machinectl limactl",
    safe: "list|ls|info|dominfo|dumpxml|showvminfo|status|version, * list|show",
    moderate: { "starts a machine": "start|launch|startvm" },
    otherwise: "changes or stops another machine",
  },
  { names: "wsl", high: { "deletes or stops a machine": "--unregister|--shutdown|--terminate" } },
  { names: "fastboot", safe: "devices|getvar", otherwise: "overwrites a device" },
  {
    names: "choco winget scoop pkg opkg mas guix",
    safe: "list|search|info|show|outdated",
    high: { [INSTALLS]: "install|uninstall|remove|delete|upgrade|autoremove|gc" },
  },
  { names: "xcode-select", safe: "-p|--print-path", otherwise: CHANGES_SETTINGS },
  {
    names: "gsettings dconf reg",
    safe: "get|list*|read|dump|query",
    otherwise: "changes the user's settings",
  },
  {
    names: "initctl sv svcadm rcctl s6-svc monit",
    safe: "status|list|summary|ls",
    otherwise: "changes the system's services",
  },
  { names: "scutil", safe: "--get|--dns|--proxy", otherwise: CHANGES_SETTINGS },
];
