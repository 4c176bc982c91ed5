// The server adds this to the stage's pages, since what happens inside a frame never reaches the page around it.

if (parent === top && parent !== window) {
  const CONTROLS = "a, button, input, select, textarea, label, summary, [role=button], [onclick]";
  const folder = new URL(".", /** @type {HTMLScriptElement} */ (document.currentScript).src).href;

  /** JSON has no Map, so none of the stage's own messages looks like this. @type {(kind: string, value: unknown) => void} */
  const report = (kind, value) => top?.postMessage(new Map([[`sayline:${kind}`, value]]), "*");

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
      report("click", { tag: target.localName, id: target.getAttribute("id") ?? "", text });
    },
    true,
  );

  // Last of all, so that the stage's own listeners can take a link first.
  addEventListener("click", (event) => {
    const anchor = event.composedPath().find((each) => each instanceof Element && each.matches("a, area"));
    if (event.defaultPrevented || !(anchor instanceof Element)) return;
    const address = anchor.getAttribute("href") ?? anchor.getAttribute("xlink:href");
    if (address === null || !URL.canParse(address, document.baseURI)) return;
    const url = new URL(address, document.baseURI);
    if (url.protocol === "javascript:") return;
    // The sandbox opens no other window.
    anchor.setAttribute("target", "_self");
    if (!url.href.startsWith(folder)) {
      event.preventDefault();
      report("link", url.href);
    } else if (!/\.html?$/i.test(url.pathname)) {
      // A picture, say, cannot tell for itself that it is the stage's own.
      report("here", true);
    }
  });

  report("here", true);
}
