// What test_access.py asks of a page.
() => {
  const visible = (selector) =>
    [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility());
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);

  function luminance(colour) {
    const [r, g, b] = channels(colour)
      .map((value) => value / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  }

  function background(element) {
    const colour = getComputedStyle(element).backgroundColor;
    return channels(colour)[3] === 0 ? background(element.parentElement) : colour;
  }

  function contrast(element) {
    const [dark, light] = [getComputedStyle(element).color, background(element)]
      .map(luminance)
      .sort((a, b) => a - b);
    return (light + 0.05) / (dark + 0.05);
  }

  const hasText = (element) =>
    [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
  const controls = () =>
    visible("a[href], button, input, select, textarea, summary, [tabindex]").filter(
      (element) => element.tabIndex >= 0,
    );

  return {
    controls,
    isDark: () => luminance(background(document.body)) < 0.5,
    // 4.5 is the least that WCAG's level AA allows.
    faintTexts: () =>
      visible("body *")
        .filter(
          (element) => (hasText(element) || element.matches(".cell")) && contrast(element) < 4.5,
        )
        .map((element) => element.outerHTML),
    statesWithoutSign: () =>
      visible(".badge, .cell, .stages li > *")
        .filter((element) => getComputedStyle(element, "::before").content === "none")
        .map((element) => element.outerHTML),
    fieldsOutOfCard: () =>
      visible(".card :is(input, select, textarea, button)")
        .filter(
          (element) =>
            element.getBoundingClientRect().right >
            element.closest(".card").getBoundingClientRect().right,
        )
        .map((element) => element.outerHTML),
    unnamedControls: () =>
      controls()
        .filter(
          (element) => !element.textContent.trim() && !element.ariaLabel && !element.labels?.length,
        )
        .map((element) => element.outerHTML),
    focus: () => ({
      place: controls().indexOf(document.activeElement),
      outlined: getComputedStyle(document.activeElement).outlineStyle !== "none",
    }),
  };
};
