// Encrypting what is kept in the browser, as Chromium lets every local HTML file read one database.
//
// The key is in the page alone. A page served over plain HTTP has no cipher, but a database of its site's own.

const IV_BYTES = 12;

export class Cipher {
  /** @type {Promise<CryptoKey> | undefined} */
  #key;

  /** @param {string} key 16 bytes in base 64 */
  constructor(key) {
    const bytes = Uint8Array.from(atob(key), (byte) => byte.charCodeAt(0));
    this.#key = crypto.subtle?.importKey("raw", bytes, "AES-GCM", false, ["encrypt", "decrypt"]);
  }

  /** @param {object} record */
  async encrypt(record) {
    if (!this.#key) return record;
    const iv = crypto.getRandomValues(new Uint8Array(IV_BYTES));
    const text = new TextEncoder().encode(JSON.stringify(record));
    return { iv, data: await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await this.#key, text) };
  }

  /** A record that was stored in the clear is returned as it is. @param {{ iv?: BufferSource, data: BufferSource }} stored */
  async decrypt(stored) {
    if (!stored.iv || !this.#key) return stored;
    const text = await crypto.subtle.decrypt(
      { name: "AES-GCM", iv: stored.iv },
      await this.#key,
      stored.data,
    );
    return JSON.parse(new TextDecoder().decode(text));
  }
}
