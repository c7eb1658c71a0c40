/** A catalog is past a limit. This fails the whole load, whereas other errors leave out one object. */
export class CatalogLimitError extends Error {
  #hasFile = false;

  /** Names the file that was being read, unless one is named already. */
  in(file: string): this {
    if (!this.#hasFile) this.message = `${file}: ${this.message}`;
    this.#hasFile = true;
    return this;
  }
}
