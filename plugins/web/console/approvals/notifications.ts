import { signal } from "@preact/signals";
import { go } from "../state/route.js";

/** What a notification says, and the page that a click on it leads to. */
export interface Notice {
  readonly tag: string;
  readonly title: string;
  readonly body: string;
  readonly href: string;
}

declare global {
  interface Window {
    readonly trustedTypes?: {
      createPolicy(
        name: string,
        rules: { createScriptURL(): string },
      ): { createScriptURL(url: string): string };
    };
  }
}

const WORKER = "./notification-worker.js";

function permission(): NotificationPermission | "unsupported" {
  return isSecureContext && "Notification" in window ? Notification.permission : "unsupported";
}

/** `unsupported` on a page that is neither https nor loopback, and on an iPhone outside the home screen. */
export const notificationPermission = signal(permission());
// It can be changed in the browser's own settings.
addEventListener("focus", () => {
  notificationPermission.value = permission();
});

/** Asks the person for leave to notify them. A browser allows that only from a click. */
export async function askToNotify(): Promise<void> {
  if (permission() !== "unsupported") notificationPermission.value = await Notification.requestPermission();
}

async function register(): Promise<ServiceWorkerRegistration> {
  const policy = window.trustedTypes?.createPolicy("notification-worker", { createScriptURL: () => WORKER });
  await navigator.serviceWorker.register(policy?.createScriptURL(WORKER) ?? WORKER);
  return navigator.serviceWorker.ready;
}

navigator.serviceWorker?.addEventListener("message", ({ data }) => {
  if (typeof data === "string" && data.startsWith("#/")) go(data);
});
navigator.serviceWorker?.startMessages();

let registering: Promise<ServiceWorkerRegistration | undefined> | undefined;

/** Android shows only a worker's notifications. They also outlive their tab, and any tab can close them. */
function worker(): Promise<ServiceWorkerRegistration | undefined> {
  registering ??= register().catch((error: unknown) => void console.warn("no service worker", error));
  return registering;
}

/** Those shown where there is no worker, as in some private windows. */
const own = new Map<string, Notification>();

/** Listing notifications while one is on its way up can lose track of it, so the tabs take turns. */
async function inTurn<T>(work: () => Promise<T>): Promise<T> {
  return await navigator.locks.request("agentd notifications", work);
}

export async function showNotice({ tag, title, body, href }: Notice): Promise<void> {
  if (permission() !== "granted") return;
  const options = { tag, body, icon: "./icon.svg", data: href };
  const registration = await worker();
  if (registration) return inTurn(() => registration.showNotification(title, options));
  const shown = new Notification(title, options);
  own.set(tag, shown);
  shown.addEventListener("click", () => {
    focus();
    go(href);
  });
}

export async function closeNotices(isOver: (tag: string) => boolean): Promise<void> {
  if (permission() !== "granted") return;
  const registration = await worker();
  const all = registration ? await inTurn(() => registration.getNotifications()) : [...own.values()];
  for (const shown of all) {
    if (!isOver(shown.tag)) continue;
    shown.close();
    own.delete(shown.tag);
  }
}
