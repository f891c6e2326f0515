// What one query lists, fetched a page at a time.

import { ask } from "../shared/api.js";

export const PAGE = 60;

export class Listing {
  static async of(query) {
    return new Listing(query, await ask("listing", { ...query, count: PAGE }));
  }

  constructor(query, { items, brief_columns: briefColumns, ...rest }) {
    Object.assign(this, { query, briefColumns, ...rest });
    this.pages = new Map([[0, items]]);
  }

  async page(number) {
    if (!this.pages.has(number)) {
      this.pages.set(
        number,
        await ask("items", { ...this.query, start: number * PAGE, count: PAGE }),
      );
    }
    return this.pages.get(number);
  }

  async item(index) {
    return (await this.page(Math.floor(index / PAGE)))[index % PAGE];
  }
}
