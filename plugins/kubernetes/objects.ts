/** The objects that make up a session. Pure. */

import type { V1NetworkPolicy, V1ObjectMeta, V1Secret } from "@kubernetes/client-node";
import type { Launch } from "agentd/plugin";
import { labelsOf, nameOf, SESSION_LABEL } from "./labels.js";
import { cloneCommand, launchCommand } from "./launcher.js";
import type { Workspace } from "./options.js";
import { CONTAINER, type Pod } from "./pod.js";
import { BARE_CONTAINER, type Container, type Template } from "./template.js";

/** Holds a pod back until the objects that it owns exist. They need its uid, so it has to come first. */
export const SCHEDULING_GATE = "agentd/preparing";

const DEFAULT_IMAGE = "node:22";
const VOLUME = "agentd-workspace";
const MOUNT = { name: VOLUME, mountPath: "/workspace" };
const CLONE = "repo";
/** The key of the Git URL, which may hold a password. No variable can have this name. */
const GIT_URL_KEY = "git.url";

/** With the container's below, this meets the `restricted` Pod Security Standard. */
const POD_SECURITY = {
  runAsNonRoot: true,
  runAsUser: 1000,
  runAsGroup: 1000,
  fsGroup: 1000,
  fsGroupChangePolicy: "OnRootMismatch",
  seccompProfile: { type: "RuntimeDefault" },
};
const CONTAINER_SECURITY = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };

/** A launch, with the config's and the request's choices settled. */
export interface Plan {
  readonly launch: Launch;
  readonly owner: string;
  readonly template: Template;
  readonly image: string | undefined;
  readonly gitImage: string | undefined;
  readonly workspace: Workspace | undefined;
}

export function podOf(plan: Plan): object {
  const { launch, owner, template, workspace } = plan;
  const { spec, metadata } = template;
  const session = sessionContainer(plan);
  const clone = workspace && "git" in workspace ? [cloneContainer(plan, session, workspace.ref)] : [];
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      name: nameOf(launch.id),
      labels: { ...metadata.labels, ...labelsOf(owner, launch.id) },
      annotations: metadata.annotations,
    },
    spec: {
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      terminationGracePeriodSeconds: 2,
      securityContext: POD_SECURITY,
      ...spec,
      restartPolicy: "Never",
      // The sandbox is then the first process: it reaps orphans, and the program takes signals as any other does.
      shareProcessNamespace: true,
      schedulingGates: [{ name: SCHEDULING_GATE }, ...spec.schedulingGates],
      initContainers: [...spec.initContainers, ...clone],
      containers: [session, ...spec.containers.filter(({ name }) => name !== CONTAINER)],
      volumes: [...spec.volumes, ...(workspace ? [volumeOf(workspace)] : [])],
    },
  };
}

function sessionContainer({ launch, template, image, workspace }: Plan): Container {
  const base = template.spec.containers.find(({ name }) => name === CONTAINER) ?? BARE_CONTAINER;
  const variables = Object.keys(launch.env).map((name) => fromSecret(launch, name, name));
  const claim = workspace && "claim" in workspace ? workspace : undefined;
  return {
    securityContext: CONTAINER_SECURITY,
    ...base,
    image: image ?? base.image ?? DEFAULT_IMAGE,
    command: launchCommand(launch),
    args: undefined,
    stdin: true,
    stdinOnce: false,
    tty: true,
    env: [...base.env.filter(({ name }) => !Object.hasOwn(launch.env, name)), ...variables],
    resources: limited(base.resources, launch.limits),
    ...(workspace && {
      workingDir: claim ? MOUNT.mountPath : `${MOUNT.mountPath}/${CLONE}`,
      volumeMounts: [...base.volumeMounts, { ...MOUNT, subPath: claim?.folder, readOnly: claim?.readonly }],
    }),
  };
}

/** It has the session's user, variables and mounts, and so whatever lets the session use Git. */
function cloneContainer({ launch, gitImage }: Plan, session: Container, ref: string | undefined): Container {
  const { env, envFrom, resources, securityContext, volumeMounts } = session;
  return {
    name: "clone",
    image: gitImage ?? session.image,
    command: cloneCommand(CLONE, ref),
    workingDir: MOUNT.mountPath,
    env: [...env, fromSecret(launch, "AGENTD_GIT_URL", GIT_URL_KEY)],
    terminationMessagePolicy: "FallbackToLogsOnError",
    envFrom,
    resources,
    securityContext,
    volumeMounts,
  };
}

function fromSecret({ id }: Launch, name: string, key: string): { name: string; valueFrom: object } {
  return { name, valueFrom: { secretKeyRef: { name: nameOf(id), key } } };
}

/** The request is set too, as the template's or the namespace's could be above the limit. */
function limited(base: Container["resources"], { memory, cpus }: Launch["limits"]): Container["resources"] {
  const asked = {
    ...(memory !== undefined && { memory: String(memory) }),
    ...(cpus !== undefined && { cpu: `${Math.round(cpus * 1000)}m` }),
  };
  return { ...base, limits: { ...base.limits, ...asked }, requests: { ...base.requests, ...asked } };
}

function volumeOf(workspace: Workspace): object {
  if ("git" in workspace) return { name: VOLUME, emptyDir: {} };
  return { name: VOLUME, persistentVolumeClaim: { claimName: workspace.claim } };
}

function ownedBy({ metadata: { name, uid } }: Pod, { owner, launch }: Plan): V1ObjectMeta {
  const ownerReferences = [{ apiVersion: "v1", kind: "Pod", name, uid }];
  return { name, labels: labelsOf(owner, launch.id), ownerReferences };
}

export function secretOf(plan: Plan, pod: Pod): V1Secret {
  const { launch, workspace } = plan;
  const stringData = {
    ...launch.env,
    ...(workspace && "git" in workspace && { [GIT_URL_KEY]: workspace.git }),
  };
  return { apiVersion: "v1", kind: "Secret", metadata: ownedBy(pod, plan), immutable: true, stringData };
}

/** Both directions with no rule: nothing gets in or out, not even DNS. */
export function isolationOf(plan: Plan, pod: Pod): V1NetworkPolicy {
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: ownedBy(pod, plan),
    spec: {
      podSelector: { matchLabels: { [SESSION_LABEL]: plan.launch.id } },
      policyTypes: ["Ingress", "Egress"],
    },
  };
}
