// Not part of the bundle: sets a file input's files in a remote browser, which cannot read the local disk.

/**
 * @param {HTMLInputElement} input
 * @param {{name: string, type: string, lastModified: number, base64: string}[]} files
 */
export function giveFiles(input, files) {
  const transfer = new DataTransfer();
  for (const { name, base64, ...about } of files) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    transfer.items.add(new File([bytes], name, about));
  }
  input.files = transfer.files;
  input.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  input.dispatchEvent(new Event("change", { bubbles: true }));
}
