// Not part of the bundle: this runs in the page's own world and in workers, since no call answers an extension's prompt.

/** Makes `chrome.permissions.request` grant nothing new in these extensions. @param {string[] | null} ids */
export function denyPermissions(ids) {
  const scope = /** @type {any} */ (globalThis);
  const [permissions, key] = [scope.chrome?.permissions, Symbol.for("firn.denies")];
  if (!permissions) return;
  const isInstalled = key in scope;
  scope[key] = ids?.includes(scope.chrome.runtime.id);
  if (isInstalled) return;
  permissions.request = new Proxy(permissions.request, {
    apply: (target, self, values) => Reflect.apply(scope[key] ? permissions.contains : target, self, values),
  });
}
