"""All of the app's pages, and what on a page does not fit."""

import re
from pathlib import Path

from playwright.sync_api import expect

import benthoscope_gateway

_ROUTES = Path(benthoscope_gateway.__file__).parent / "web/src/app/main.tsx"

_MISFITS = """() => {
  const page = document.documentElement;
  const found = page.scrollHeight > innerHeight ? ["the window scrolls"] : [];
  for (const element of document.querySelectorAll("html, #app, #app *")) {
    if (!element.checkVisibility() || element.closest("svg, select, input, textarea")) continue;
    const name = `<${element.localName} ${element.className}> ${element.textContent.slice(0, 40)}`;
    // Tables and rows of tabs scroll on purpose, and what is clipped is meant to be.
    const mayScroll = element.matches(".tables_scrolls, .controls_tabs");
    const clips = /hidden|clip/.test(getComputedStyle(element).overflowX);
    // The marks on a patch may stick out of each other, and the patch clips them.
    if (element.matches(".Grid_tile *")) continue;
    const isWider = element.clientWidth && element.scrollWidth > element.clientWidth + 1;
    if (isWider && !mayScroll && !clips) found.push(`too wide: ${name}`);
    const { width, height } = element.getBoundingClientRect();
    if (!element.children.length && element.textContent.length > 4 && width < 40 && height > 60)
      found.push(`squeezed: ${name}`);
  }
  return found;
}"""


def addresses(**ids):
    """Reads the app's routes, and fills in their parameters, such as `volumeId`."""
    source = re.sub(r"element=\{([^{}]|\{[^{}]*\})*\}", "", _ROUTES.read_text())
    shared = re.search(r"const viewsOfBoth = \((.*?)\);", source, re.DOTALL)[1]
    routes = source[source.index("<Routes>") :].replace("{viewsOfBoth}", shared)
    parents, found = [""], []
    for tag in re.findall(r"<Route\s[^>]*>|</Route>", routes):
        if tag == "</Route>":
            parents.pop()
            continue
        path = re.search(r'path="([^"]+)"', tag)
        address = f"{parents[-1]}/{path[1]}" if path else parents[-1]
        (found if tag.endswith("/>") else parents).append(address)
    return [re.sub(r":(\w+)", lambda name: str(ids[name[1]]), each) or "/" for each in found]


def settle(page, address):
    """Goes to an address within the app, and waits until all that it asks for has come."""
    pending = set()
    listeners = {
        "request": lambda request: pending.add(request),
        "requestfinished": lambda request: pending.discard(request),
        "requestfailed": lambda request: pending.discard(request),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    page.evaluate("address => { location.hash = address }", address)
    while True:
        # One reply may lead to further requests, once it has been drawn.
        page.evaluate(
            "async () => { for (const _ of 'abcd') await new Promise(requestAnimationFrame) }"
        )
        if not pending:
            break
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    expect(page.locator('[data-part="placeholder"][aria-busy]')).to_have_count(0)


def misfits(page):
    """Describes each element that is wider than its place, or is squeezed into a column."""
    return page.evaluate(_MISFITS)
