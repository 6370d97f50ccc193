import { PUBLISHES } from "../finding.js";
import { rateSql } from "../languages/sql.js";
import { FETCHED_WORD } from "../word.js";
import type { Entry } from "./program.js";

const CHANGES = "changes or deletes cloud resources";
const SECRETS = "reads credentials";

const EMULATOR = "--endpoint-url=http://localhost:*|--endpoint-url=http://127.0.0.1:*";

/** The verbs that cloud CLIs use for a change. */
const VERBS = [
  "delete* remove* destroy* terminate* purge* rm rb drop deregister* revoke* disable* detach* cancel* reset*",
  "create* update* put* modify* set add-* set-* attach* authorize* patch resize scale restore* rotate* import",
  "stop* start start-instances restart* reboot* deallocate deploy* publish* promote rollback run-instances invoke",
]
  .flatMap((line) => line.split(" "))
  .join("|");

/** Cloud providers, hosts, and the tools that configure them. */
export const CLOUD: readonly Entry[] = [
  {
    names: "aws",
    valued: "--profile --region --output --query --endpoint-url",
    safe: "* describe-*|list-*|ls|help|tail|filter-log-events|head-*|lookup-*|search-*|wait, configure list*, help",
    moderate: {
      "reads from the cloud": `
        * get*|batch-get-*|query|scan|select-*|validate-*|simulate-*|receive-*|presign|package|start-query|login, s3 cp|sync s3:*,
        --dryrun|--dry-run|${EMULATOR}`,
    },
    otherwise: CHANGES,
    subcommands: { "eks update-kubeconfig": {}, "sts get-caller-identity": { safe: "..." } },
    rule: (call) => call.print(FETCHED_WORD),
    high: {
      [CHANGES]: `* ${VERBS}|schedule-*|batch-delete*|batch-write*|transact-write*|execute-*|change-*|send-* !--dryrun|--dry-run|${EMULATOR}, s3 mv, s3 cp|sync * ... s3:*, s3 sync --delete`,
      [SECRETS]: `
        * get-secret-value|get-login-password|get-session-token|assume-role|export-credentials|get-*-token|get-password-data, --with-decryption,
        configure get`,
    },
  },
  {
    names: "gcloud az doctl hcloud linode-cli oci eksctl gsutil bq s3cmd mc openstack scw ibmcloud vultr-cli",
    valued: "--project --region --zone --format -g --resource-group -n --name -o --query",
    subcommands: { config: { safe: "list|get|get-value, configurations list" }, "account set": {} },
    safe: "... list|list-*|ls|describe|show|show-*|get|get-value|get-iam-policy|info|version|read|cat|du|stat|head|tail|logs|help|status",
    moderate: {
      "reads from the cloud, or sets up the tool": `
        ... login|init|download*|configure-docker|query|wait|validate|what-if, ... cp|rsync gs:*|s3:*, components|extension|bicep|emulators`,
    },
    otherwise: CHANGES,
    rule: (call, { operands }) =>
      operands.some(({ text }) => text === "query") && call.note(...rateSql(operands.at(-1)?.text ?? "")),
    high: {
      [CHANGES]: `... ${VERBS}|del|mv|ssh|scp, ... cp|rsync|sync|mirror * gs:*|s3:*`,
      [SECRETS]:
        "... print-*-token|get-access-token|get-credentials, secrets versions access, keyvault secret show|download, ... keys|credential|connection-string list|show",
    },
  },
  {
    names: "rclone",
    safe: "ls*|size|version",
    high: { [CHANGES]: "sync|move*|delete*|purge|rmdirs|cleanup, copy* * *:*" },
  },
  {
    names: "terraform tofu terragrunt",
    safe: "show|version|validate|providers|graph|output, state list|show, workspace list|show, fmt -check",
    high: {
      [CHANGES]:
        "apply|destroy|import|taint|force-unlock, run-all apply|destroy, state rm|mv|push|replace-provider, workspace delete",
      [SECRETS]: "state pull, output *password*|*secret*|*token*|*_key",
    },
  },
  {
    names: "pulumi cdk cdktf sam serverless sls sst copilot amplify azd skaffold kamal cap",
    high: {
      [CHANGES]:
        "up|down|run|provision|update|deploy|destroy|remove|delete|bootstrap|push|publish|rollback, * rm|remove|delete|deploy|deploy:*",
    },
  },
  {
    names: "heroku fly flyctl netlify firebase wrangler railway eb nomad consul argocd flux",
    safe: "status|logs|whoami|list, * list",
    high: {
      [CHANGES]: `
        ... deploy|publish|destroy|delete|rollback|scale|up|down|stop|suspend|terminate|uninstall|*:destroy|*:delete|*:reset|*:set|*:unset|*:scale|*:disable !--dry-run,
        secret* set|put|unset, app sync, job run, run|restart|ssh|maintenance:*|*:restart|*:remove|*:restore|*:rollback, * restart|drain|purge,
        ... execute|apply --remote`,
      [SECRETS]: "config $, config:get|auth:token|env:get|env:list|variables, auth token",
    },
  },
  {
    names: "vercel",
    safe: "ls|list|whoami|logs|inspect",
    high: { [CHANGES]: "$, deploy|remove|rm|promote|rollback, * rm|add, ." },
  },
  {
    names:
      "ansible ansible-playbook ansible-pull salt salt-call salt-ssh puppet chef-client chef-solo pyinfra",
    high: { "changes other machines": "!--check|-C|--syntax-check|--noop|--list-*" },
  },
  {
    names: "fastlane eas",
    high: { "releases an app": "... release|beta|deliver|pilot|supply|submit|update|deploy|nuke" },
  },
  {
    names: "skopeo crane oras regctl",
    high: { [PUBLISHES]: "... copy|cp|push|delete|sync|tag" },
  },
];
