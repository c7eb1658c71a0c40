/** A catalog that is too large. It ends the reading, where other faults cost only their own object. */
export class CatalogLimitError extends Error {
  #hasFile = false;

  /** Names the file that was being read, unless one is named already. */
  in(file: string): this {
    if (!this.#hasFile) this.message = `${file}: ${this.message}`;
    this.#hasFile = true;
    return this;
  }
}
