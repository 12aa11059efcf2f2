"""The mouse, in the pixels of the image that is shown."""


def on_screen(page, x, y):
    return page.locator('.Viewport_viewport [data-part="layers"]').evaluate(
        "(layer, [x, y]) => { const p = new DOMPoint(x, y).matrixTransform(layer.getScreenCTM());"
        " return [p.x, p.y]; }",
        [x, y],
    )


def click_at(page, *places):
    for place in places:
        page.mouse.click(*on_screen(page, *place))
