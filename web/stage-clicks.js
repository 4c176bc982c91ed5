// The server adds this to the stage's pages, since a click inside a frame never reaches the page around it.

if (parent === top && parent !== window) {
  const CONTROLS = "a, button, input, select, textarea, label, summary, [role=button], [onclick]";

  addEventListener(
    "click",
    (event) => {
      const hit = event.composedPath()[0];
      if (!event.isTrusted || !(hit instanceof Element)) return;
      const target = hit.closest(CONTROLS) ?? hit;
      // biome-ignore lint/performance/useDomNodeTextContent: only what the person saw, with no script or style
      const shown = target instanceof HTMLElement ? target.innerText : target.textContent;
      const value = target.matches("input:is([type=button], [type=submit])") && target.getAttribute("value");
      const text = (shown || value || target.ariaLabel || "").replace(/\s+/g, " ").trim();
      const click = { tag: target.localName, id: target.getAttribute("id") ?? "", text };
      // JSON has no Map, so none of the stage's own messages looks like this.
      top?.postMessage(new Map([["sayline:click", click]]), "*");
    },
    true,
  );
}
