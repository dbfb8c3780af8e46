// For `snapshot -i` and `find`: the text that tells a control from its twins, and the card around a line.

import { currentIdentities } from "../refs.js";
import { isArea, keyOfNode, isCard, scopeAround } from "../rows.js";
import { flattened, latestOutline } from "../snapshot.js";

/** For each control that has twins or no label, its entry and the texts that it is known by. @returns {[number, string[]][]} */
export function nearTexts() {
  const { controls, identities, builder } = currentIdentities();
  const indexes = [...controls.keys()].filter(
    (index) => !isArea(controls[index]) && (identities[index].twins > 1 || identities[index].label === ""),
  );
  const groups = Map.groupBy(indexes, (index) => `${identities[index].role} ${identities[index].label}`);
  return [...groups.values()].flatMap((twins) => {
    const choices = twins.map((index) => {
      const { title, texts, values, qualifiers, section, preceding } = identities[index];
      const [item, prose] = [controls[index], texts.filter((text) => !values.includes(text))];
      const lead = item.children.length || (item.name && twins.length > 1) ? "" : (preceding.at(-1) ?? "");
      const column = builder?.columnOf(item) ?? "";

      const own = [values.includes(title) ? column : title, ...qualifiers, ...prose, column, section, title];
      return [...new Set((own.some(Boolean) ? own : [lead]).filter(Boolean))];
    });
    const counts = Map.groupBy(choices.flat(), (text) => text);
    return twins.map((index, at) => {
      const unique = choices[at].find((text) => counts.get(text)?.length === 1);
      const texts = unique
        ? [unique]
        : [...new Set([...identities[index].qualifiers, ...choices[at].slice(0, 1)])];
      return /** @type {[number, string[]]} */ ([controls[index].entry, texts]);
    });
  });
}

/** For each line key, the keys of the first and the last line of the card around that line. @param {number[]} keys */
export function cardsAround(keys) {
  const items = flattened(latestOutline()?.items ?? []);
  const indexOfKey = new Map(items.map(({ node }, index) => [keyOfNode(node), index]));
  return keys.map((key) => {
    const index = indexOfKey.get(key) ?? -1;
    const cards = [];
    for (
      let card = scopeAround(items[index]?.scope ?? null, isCard);
      card;
      card = scopeAround(card.parent, isCard)
    )
      cards.push(card);
    // Skip an inner box that holds only the card's texts.
    const card = cards.find((one) => one.endControl > one.firstControl || one.role !== "generic") ?? cards[0];
    const isInside = (/** @type {number} */ at) =>
      card && items[at] && scopeAround(items[at].scope, (outer) => outer === card);
    let [first, last] = [index, index];
    while (isInside(first - 1)) first--;
    while (isInside(last + 1)) last++;
    return card ? [keyOfNode(items[first].node), keyOfNode(items[last].node)] : null;
  });
}
