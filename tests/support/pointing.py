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


def drag_in_image(page, start, end, button="left"):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down(button=button)
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up(button=button)


def wait_for_image(page):
    """Its picture and its regions are there."""
    page.locator('[aria-busy="false"] .Viewport_viewport image').first.wait_for()


def open_image(app, server, project):
    """The one image of a `Project`, as its admin."""
    path = f"/volumes/{project.volume}/images/{project.image}"
    page = app.visit(f"/?token={server.token}&project={project.id}#{path}")
    wait_for_image(page)
    return page
