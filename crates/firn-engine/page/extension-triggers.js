// Not part of the bundle: this runs in an extension's worker or page, where it uses the extension's own APIs.

/** The functions that `extensions/triggers.rs` calls. */
export function extensionTriggers() {
  const { action, commands, contextMenus, permissions, runtime, sidePanel, tabs } = chrome;
  const scope = /** @type {any} */ (globalThis);
  /** What one call leaves for the next. @type {{ heard?: Promise<boolean>, item?: string | number, popup?: string }} */
  const state = (scope[Symbol.for("firn.trigger")] ??= {});
  /** Calls an event's listeners, by a method that the API does not document. @param {any} event @param {unknown[]} values */
  const dispatch = (event, ...values) => void event.dispatch(...values);
  const HEARING_MS = 3000;

  /** The protocol's window ids are the extension API's. @param {number} windowId */
  const tabIn = async (windowId) => (await tabs.query({ windowId, active: true }))[0];
  const opensPanel = async () => Boolean((await sidePanel?.getPanelBehavior())?.openPanelOnActionClick);

  return {
    async actionOpensSomething() {
      const [tab] = await tabs.query({ active: true, lastFocusedWindow: true });
      return Boolean(await action?.getPopup({ tabId: tab?.id })) || opensPanel();
    },
    /** @param {number} windowId */
    async openPanel(windowId) {
      if (!sidePanel) throw new Error("its manifest lacks the permission sidePanel");
      await sidePanel.open({ windowId });
    },
    /** Returns the command's shortcut, and begins to listen for it. @param {string} name */
    async expectCommand(name) {
      const all = (await commands?.getAll()) ?? [];
      const command = all.find((one) => one.name === name);
      if (!command)
        throw new Error(`it has no command ${name}, but ${all.map((one) => one.name).join(", ") || "none"}`);
      if (!commands.onCommand.hasListeners())
        throw new Error("its worker does not listen to commands.onCommand");
      state.heard = new Promise((resolve) => {
        const end = (/** @type {boolean} */ isHeard) => (
          commands.onCommand.removeListener(listen),
          resolve(isHeard)
        );
        const listen = (/** @type {string} */ heard) => void (heard === name && end(true));
        commands.onCommand.addListener(listen);
        setTimeout(end, HEARING_MS, false);
      });
      return command.shortcut;
    },
    hasHeardCommand: () => state.heard,
    /** @param {string} name @param {number} windowId */
    dispatchCommand: async (name, windowId) => dispatch(commands.onCommand, name, await tabIn(windowId)),
    /** Returns whether a click on the toolbar button now only grants activeTab. @param {string} id @param {number} windowId */
    async prepareMenuItem(id, windowId) {
      if (!contextMenus) throw new Error("its manifest lacks the permission contextMenus");
      // No API lists the items, but an update that changes nothing fails for an unknown id.
      const exists = (/** @type {string | number} */ one) =>
        contextMenus.update(one, {}).then(
          () => true,
          () => false,
        );
      state.item = (await exists(id))
        ? id
        : /^\d{1,9}$/.test(id) && (await exists(Number(id)))
          ? Number(id)
          : undefined;
      if (state.item === undefined) throw new Error(`it has no menu item with the id ${id}`);
      if (!contextMenus.onClicked.hasListeners())
        throw new Error("its worker does not listen to contextMenus.onClicked");
      if (!runtime.getManifest().permissions?.includes("activeTab")) return false;
      if (!action || action.onClicked.hasListeners() || (await opensPanel())) return false;
      state.popup = await action.getPopup({});
      await action.setPopup({ popup: "" });
      return !(await action.getPopup({ tabId: (await tabIn(windowId))?.id }));
    },
    /** @param {Record<string, string | null>} facts @param {number} windowId */
    async dispatchMenuItem(facts, windowId) {
      if (state.popup) await action.setPopup({ popup: state.popup });
      delete state.popup;
      const known = Object.fromEntries(Object.entries(facts).filter(([, value]) => value !== null));
      dispatch(
        contextMenus.onClicked,
        { menuItemId: state.item, editable: false, frameId: 0, ...known },
        await tabIn(windowId),
      );
    },
    /** Returns those that it had. @param {chrome.runtime.ManifestPermission[]} apis @param {string[]} hosts */
    async revoke(apis, hosts) {
      const taken = [];
      for (const one of [
        ...apis.map((api) => ({ permissions: [api] })),
        ...hosts.map((host) => ({ origins: [host] })),
      ]) {
        // One that the manifest also requires cannot be removed.
        if ((await permissions.contains(one)) && (await permissions.remove(one).catch(() => false)))
          taken.push(...Object.values(one)[0]);
      }
      return taken;
    },
    /** @param {chrome.runtime.ManifestPermission[]} wanted */
    hasPermissions: (wanted) => permissions.contains({ permissions: wanted }),
  };
}
