// A tab list, which the arrow keys move through.

import { byId } from "./dom";

const NAMES = ["output", "remarks", "types", "ir", "wasm"] as const;
type Name = (typeof NAMES)[number];

export class Tabs {
  current: Name = "output";

  constructor(private readonly selected: () => void) {
    NAMES.forEach((name, index) => {
      const tab = byId(`tab-${name}`);
      tab.onclick = () => this.select(name);
      tab.onkeydown = ({ key }) => {
        const to = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[key];
        if (to === undefined) return;
        this.select(NAMES.at(to % NAMES.length) ?? name);
        byId(`tab-${this.current}`).focus();
      };
    });
    this.#render();
  }

  select(name: Name) {
    this.current = name;
    this.#render();
    this.selected();
  }

  #render() {
    for (const name of NAMES) {
      const [tab, isCurrent] = [byId(`tab-${name}`), name === this.current];
      tab.ariaSelected = `${isCurrent}`;
      tab.tabIndex = isCurrent ? 0 : -1;
      byId(name).hidden = !isCurrent;
    }
  }
}
