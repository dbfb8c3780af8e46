// For `snapshot -i` and `find`: the text that tells a control from its twins, and the card around a line.

import { currentIdentities } from "../refs.js";
import { isArea, keyOfNode, isCard, scopeAround } from "../rows.js";
import { flattened, latestOutline } from "../snapshot.js";

/** For each control that has twins or no label, its entry and the texts that it is known by. @returns {[number, string[]][]} */
export function nearTexts() {
  const { controls, identities, around } = currentIdentities();
  const places = [...controls.keys()].filter(
    (place) => !isArea(controls[place]) && (identities[place].twins > 1 || identities[place].label === ""),
  );
  const groups = Map.groupBy(places, (place) => `${identities[place].role} ${identities[place].label}`);
  return [...groups.values()].flatMap((twins) => {
    const choices = twins.map((place) => {
      const { title, texts, values, apart, section, leadUp } = identities[place];
      const [item, prose] = [controls[place], texts.filter((text) => !values.includes(text))];
      const lead = item.children.length || (item.name && twins.length > 1) ? "" : (leadUp.at(-1) ?? "");
      const column = around?.columnOf(item) ?? "";

      const own = [values.includes(title) ? column : title, ...apart, ...prose, column, section, title];
      return [...new Set((own.some(Boolean) ? own : [lead]).filter(Boolean))];
    });
    const counts = Map.groupBy(choices.flat(), (text) => text);
    return twins.map((place, at) => {
      const telling = choices[at].find((text) => counts.get(text)?.length === 1);
      const texts = telling
        ? [telling]
        : [...new Set([...identities[place].apart, ...choices[at].slice(0, 1)])];
      return /** @type {[number, string[]]} */ ([controls[place].entry, texts]);
    });
  });
}

/** For each line key, the keys of the first and the last line of the card around that line. @param {number[]} keys */
export function cardsAround(keys) {
  const items = flattened(latestOutline()?.items ?? []);
  const placeOf = new Map(items.map(({ node }, place) => [keyOfNode(node), place]));
  return keys.map((key) => {
    const place = placeOf.get(key) ?? -1;
    const cards = [];
    for (
      let card = scopeAround(items[place]?.scope ?? null, isCard);
      card;
      card = scopeAround(card.parent, isCard)
    )
      cards.push(card);
    // Skip an inner box that holds only the card's texts.
    const card = cards.find((one) => one.endControl > one.firstControl || one.role !== "generic") ?? cards[0];
    const isInside = (/** @type {number} */ at) =>
      card && items[at] && scopeAround(items[at].scope, (outer) => outer === card);
    let [first, last] = [place, place];
    while (isInside(first - 1)) first--;
    while (isInside(last + 1)) last++;
    return card ? [keyOfNode(items[first].node), keyOfNode(items[last].node)] : null;
  });
}
