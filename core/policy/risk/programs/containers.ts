import { hasOption, valuesOf } from "../arguments.js";
import type { Rule } from "../call.js";
import { dangerous, high, PUBLISHES } from "../finding.js";
import { UNKNOWN_WORD, withText } from "../word.js";
import type { Behaviour, Entry } from "./program.js";
import { asPossibleWrapper } from "./unlisted.js";

const checkMounts: Rule = (call, args) => {
  for (const mount of valuesOf(args, "-v", "--volume", "--mount")) {
    const source = /(?:^|,)(?:source|src)=([^,]*)/.exec(mount.text)?.[1] ?? mount.text.split(":")[0] ?? "";
    if (source === "/") call.note(dangerous("gives a container the whole machine"));
    if (/\.sock$|^\/(etc|dev|root|home|usr|var)\/?$/.test(source) || source === call.variable("HOME").text) {
      call.note(high("gives a container power over the machine"));
    }
    call.touch("use", [withText(mount, source)]);
  }
};

/** `run` and `exec`: an image or a container, and then a command. */
const IN_CONTAINER: Behaviour = {
  valued: `
    -e --env --env-file -v --volume --mount -p --publish -w --workdir -u --user --name --network --net --entrypoint
    --platform -l --label -m --memory --cpus --gpus --restart --add-host --cap-add --device --pid -h --hostname
    --shm-size --security-opt --pull --tmpfs --ulimit`,
  high: {
    "gives a container power over the machine":
      "--privileged|--pid=host|--cap-add=*ADMIN|--cap-add=ALL|--device=/dev/sd*|--device=/dev/nvme*|--device=/dev/mem",
  },
  wraps: { after: 1, where: "container" },
  rule: checkMounts,
};

const COMPOSE: Behaviour = {
  valued: "-f --file -p --project-name --profile --env-file --project-directory",
  safe: "ps|ls|logs|config|images|top|version|port",
  high: {
    "deletes volumes or images": "down|rm -v|--volumes|--rmi",
    [PUBLISHES]: "push",
  },
  subcommands: { "run|exec": IN_CONTAINER },
};

const THROWAWAY = /(^|[-_])(test|tmp|temp|scratch|debug|dev|ci|e2e|smoke)\d*($|[-_])/;
const CHANGES_CLUSTER = "changes a cluster";

/** Container engines and clusters. */
export const CONTAINERS: readonly Entry[] = [
  {
    names: "docker podman nerdctl",
    valued: "-H --host --context --config",
    safe: `
      ps|images|logs|inspect|info|version|stats|top|port|history|diff|search|events, system df|info, -v $,
      container|image|volume|network|context|buildx|service|node ls|list|ps|inspect|logs|show`,
    high: {
      "deletes containers, images or volumes": `
        rm -v|--volumes, rmi -f|--force, system|volume|container|network|pod prune, * prune -a|--all,
        container|image rm|remove -f|--force, system reset, volume|pod|machine|stack|service|secret|node rm|remove, swarm leave`,
      [PUBLISHES]: "push, image|manifest push, build|buildx --push",
      "changes credentials": "login",
      [CHANGES_CLUSTER]: "stack deploy, service update|scale|create",
    },
    subcommands: { "run|exec|create, container run|exec|create": IN_CONTAINER, compose: COMPOSE },
    rule(call, args) {
      const [verb, ...targets] = args.operands;
      const isForced = verb?.text === "rm" && hasOption(args, "-f", "--force");
      if (isForced && !targets.every(({ text }) => THROWAWAY.test(text)))
        call.note(high("deletes a container that is in use"));
      if (
        /^(rmi?|kill|stop)$/.test(verb?.text ?? "") &&
        targets.some(({ source }) => / (ps|images) /.test(source) || source === UNKNOWN_WORD.source)
      ) {
        call.note(high("stops or deletes every container or image in a list"));
      }
    },
  },
  { names: "docker-compose podman-compose", ...COMPOSE },
  {
    names: "kubectl oc",
    valued: "-n --namespace --context --kubeconfig --cluster -o --output -l --selector -c --container -f",
    safe: `
      get|describe|logs|top|explain|version|cluster-info|api-resources|api-versions|events|diff|wait|kustomize,
      config view|current-context|get-*, auth can-i|whoami, rollout status|history`,
    high: {
      [CHANGES_CLUSTER]: `
        delete|apply|create|replace|patch|edit|scale|autoscale|set|label|annotate|expose|run|drain|cordon|uncordon|taint|cp|debug !--dry-run,
        rollout restart|undo|pause|resume, config delete-*|unset, certificate approve|deny, adm`,
      "reads credentials": "get secret* -o|--output, config view --raw",
    },
    subcommands: {
      exec: { valued: "-n --namespace -c --container --context", wraps: { after: 1, where: "remote" } },
    },
  },
  {
    names: "helm helmfile",
    valued: "-n --namespace --kube-context -f",
    safe: "list|ls|status|history|get|show|search|template|lint|version|env, repo list",
    high: {
      [CHANGES_CLUSTER]:
        "install|upgrade|uninstall|delete|del|un|rollback|push|apply|sync|destroy !--dry-run",
    },
  },
  {
    names: "kind minikube k3d kubeadm vagrant colima talosctl",
    safe: "get|status|list",
    high: { "deletes a cluster or a machine": "delete|destroy|reset, * delete" },
    rule: asPossibleWrapper,
  },
  { names: "kubectx", high: { "deletes a cluster's settings": "-d" } },
];
