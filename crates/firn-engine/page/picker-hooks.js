// Not part of the bundle: this runs in the page's own world. The protocol can cancel a File System Access picker but
// not answer it, so an action's picker becomes a file input, and a file that is saved becomes a download.

/** Replaces the file pickers whenever `prompts.js` says that no person is there to use the real one. */
export function hookPickers() {
  const { CustomEvent, DOMException, File, Promise, Proxy, URL, document } = globalThis;
  const send = dispatchEvent.bind(globalThis);

  /** @param {File} file */
  function download(file) {
    const link = Object.assign(document.createElement("a"), {
      href: URL.createObjectURL(file),
      download: file.name,
    });

    link.click();
  }

  /** @param {Blob} content @param {(content: Blob) => void} save */
  function writableOver(content, save) {
    let position = 0;
    const padded = (/** @type {number} */ size) =>
      new Blob([content, new Uint8Array(Math.max(0, size - content.size))]);
    /** @param {any} chunk */
    const take = (chunk) => {
      const isCommand = !(chunk instanceof Blob) && /^(write|seek|truncate)$/.test(chunk?.type);
      const {
        type,
        data,
        size,
        position: at,
      } = isCommand ? chunk : { type: "write", data: chunk, size: 0, position };
      position = at ?? position;
      if (type === "truncate") [content, position] = [padded(size).slice(0, size), Math.min(position, size)];
      if (type !== "write") return;
      const [start, part] = [position, new Blob([data])];
      position += part.size;
      content = new Blob([padded(start).slice(0, start), part, content.slice(position)]);
    };
    return Object.assign(new WritableStream({ write: take, close: () => save(content) }), {
      write: async (/** @type {unknown} */ chunk) => take(chunk),
      seek: async (/** @type {number} */ at) => take({ type: "seek", position: at }),
      truncate: async (/** @type {number} */ size) => take({ type: "truncate", size }),
    });
  }

  /** @param {File} file */
  function handleFor(file) {
    const handle = Object.create(FileSystemFileHandle.prototype);
    const members = {
      kind: "file",
      name: file.name,
      getFile: async () => file,
      queryPermission: async () => "granted",
      requestPermission: async () => "granted",
      isSameEntry: async (/** @type {unknown} */ other) => other === handle,
      createWritable: async ({ keepExistingData = false } = {}) =>
        writableOver(keepExistingData ? file : new Blob(), (content) =>
          download((file = new File([content], file.name, file))),
        ),
    };
    for (const [name, value] of Object.entries(members)) Object.defineProperty(handle, name, { value });
    return handle;
  }

  /** @type {Record<string, (options?: any) => Promise<unknown>>} */
  const standIns = {
    showSaveFilePicker: async (options) => handleFor(new File([], options?.suggestedName || "download")),
    showOpenFilePicker: (options) =>
      new Promise((resolve, reject) => {
        const input = Object.assign(document.createElement("input"), {
          type: "file",
          multiple: Boolean(options?.multiple),
        });
        input.onchange = () => resolve([...(input.files ?? [])].map(handleFor));
        input.oncancel = () => reject(new DOMException("The user aborted a request.", "AbortError"));
        input.click();
      }),
  };
  for (const [name, standIn] of Object.entries(standIns).filter(([name]) => name in globalThis)) {
    const apply = (
      /** @type {Function} */ real,
      /** @type {unknown} */ self,
      /** @type {unknown[]} */ values,
    ) =>
      navigator.userActivation.isActive &&
      !send(new CustomEvent("firn-prompt", { detail: "picker", cancelable: true }))
        ? standIn(values[0])
        : Reflect.apply(real, self, values);
    Reflect.set(globalThis, name, new Proxy(Reflect.get(globalThis, name), { apply }));
  }
}
