import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { Failure } from "./admission.js";

/** The objects of one namespace, and the history of its pods that watches resume from. */
export class Store extends EventEmitter {
  readonly objects = { pods: new Map(), secrets: new Map(), networkpolicies: new Map() };
  version = 1;
  history = [];
  /** A watch from before this version gets 410 Gone. */
  oldest = 0;

  get(resource: string, name: string) {
    const object = this.objects[resource].get(name);
    if (!object) throw new Failure(404, `${resource} "${name}" not found`, "NotFound");
    return object;
  }

  create(resource: string, object) {
    const { name } = object.metadata;
    if (this.objects[resource].has(name))
      throw new Failure(409, `${resource} "${name}" already exists`, "AlreadyExists");
    object.metadata.uid = randomUUID();
    this.objects[resource].set(name, object);
    if (resource === "pods") this.changed(object, "ADDED");
    return object;
  }

  changed(pod, type = "MODIFIED") {
    pod.metadata.resourceVersion = String(++this.version);
    const event = { type, object: structuredClone(pod) };
    this.history.push(event);
    this.emit("event", event);
  }

  /** Removes a pod, and collects what it owned. */
  remove(pod) {
    if (!this.objects.pods.delete(pod.metadata.name)) return;
    this.changed(pod, "DELETED");
    for (const owned of [this.objects.secrets, this.objects.networkpolicies]) {
      for (const [name, { metadata }] of owned)
        if (metadata.ownerReferences?.some(({ uid }) => uid === pod.metadata.uid)) owned.delete(name);
    }
  }

  compact() {
    this.oldest = ++this.version;
    this.history = [];
  }
}
