// What React's fibers say about an element.

import { placeOfFunction } from "./compiled-code.js";
import { plainProps, typeName } from "./props.js";
import { currentFiber, writtenFiber } from "./react-fibers.js";
import { reactPlace, whyNoReactPlace } from "./react-places.js";
import { MAX_COMPONENTS, ownMatching, ownValue } from "./reading.js";

/** @import { Component, Framework } from "./types.js" */

/** @type {Framework} */
export const react = {
  name: "React",

  origin(element) {
    const found = ownMatching(element, /^__react(Fiber|InternalInstance)\$/);
    if (!found) return null;
    if (!("_debugOwner" in found)) {
      const unknown = ["this is a production build of React, which keeps no names or places"];
      return { place: null, components: [], unknown };
    }
    const fiber = currentFiber(found);
    /** @type {string[]} */
    const unknown = [];
    const place = reactPlace(fiber, unknown);
    if (!place) unknown.push(whyNoReactPlace(fiber));
    if (!fiber._debugOwner) unknown.push("this tag is written outside any component, so it has no owner");

    /** @type {Component[]} */
    const components = [];
    for (let owner = fiber._debugOwner; owner && components.length < MAX_COMPONENTS;) {
      // A server component has a plain record instead of a fiber.
      const isFiber = "tag" in owner;
      const own = isFiber ? currentFiber(owner) : owner;
      const written = isFiber ? writtenFiber(own) : own;
      const name = isFiber ? (typeName(written.elementType) ?? typeName(own.type)) : own.name;
      components.push({
        name: name || "Anonymous",
        place: reactPlace(written, unknown),
        props: components.length ? null : plainProps(isFiber ? own.memoizedProps : own.props),
      });
      owner = isFiber ? written._debugOwner : own.owner;
    }
    return { place, components, unknown };
  },

  handlers(element) {
    const props = ownMatching(element, /^__react(Props|EventHandlers)\$/) ?? {};
    return Object.keys(props).flatMap((key) => {
      const handler = ownValue(props, key);
      if (!/^on[A-Z]/.test(key) || typeof handler !== "function") return [];
      const event = key.replace(/^on|(?<!Pointer)Capture$/g, "").toLowerCase();
      return [{ event: event.replace("double", "dbl"), place: placeOfFunction(handler) }];
    });
  },
};
