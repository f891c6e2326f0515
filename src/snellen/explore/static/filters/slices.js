// Keep the samples that have one value of an attribute.

import * as address from "../shared/address.js";
import { dropdown } from "../shared/controls.js";
import { el, fill } from "../shared/dom.js";
import { whole } from "../shared/format.js";
import { SLICE } from "../shared/state.js";
import { section } from "./parts.js";

export class SliceFilters {
  constructor(slices) {
    this.slices = slices;
    this.list = el("div");
    this.node = section("Slices", "", this.list);
  }

  show() {
    fill(this.list, this.slices.map(sliceChoice));
  }
}

function sliceChoice({ attribute, values }) {
  const name = SLICE + attribute;
  const choices = values.map(({ value, count }) => ({
    value,
    label: `${value} (${whole(count)})`,
  }));
  const choose = (value) => address.change({ [name]: value || null });
  return dropdown(
    attribute,
    [{ value: "", label: "any" }, ...choices],
    address.get(name) ?? "",
    choose,
  );
}
