// Leads a click on a notification to its page. It handles no request, and caches nothing.

async function lead(href) {
  const { scope } = self.registration;
  const windows = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  const consoles = windows.filter(({ url }) => url.startsWith(scope));
  // They come with the one that last had the focus first.
  const tab = consoles.find(({ url }) => url === scope + href) ?? consoles[0];
  tab?.postMessage(href);
  await (tab ? tab.focus() : self.clients.openWindow(scope + href));
}

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(lead(event.notification.data));
});
