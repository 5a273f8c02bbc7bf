// Keeps a table that is wider than its box from misleading: cut short, 15 would read as 1.

const CUE_WIDTH = 24;

/**
 * While there are more columns to the right of the scrolling `box`, its `cue` is a button that
 * hides the column that is cut, and scrolls to it.
 */
export function cueOverflow(box, cue) {
  const update = () => {
    cue.hidden = box.scrollLeft + box.clientWidth >= box.scrollWidth - 1;
    box.classList.toggle("scrolled", box.scrollLeft > 0);
    if (cue.hidden) return;
    const edge = box.getBoundingClientRect().left + box.clientWidth;
    const [first, ...others] = [...box.querySelectorAll("thead th")].map((heading) =>
      heading.getBoundingClientRect(),
    );
    const cut = others.find(({ right }) => right > edge - CUE_WIDTH) ?? first;
    // A column that fills the box is prose, and would never be seen if it were hidden.
    const isNext = cut.left <= first.right + 1;
    const covered = isNext ? CUE_WIDTH : edge - cut.left;
    cue.style.width = `${covered + box.offsetWidth - box.clientWidth}px`;
    cue.onclick = () => box.scrollBy(isNext ? edge - first.right : cut.left - first.right, 0);
  };
  box.onscroll = update;
  // Changing the cue while sizes are being observed would be reported as an error.
  const sizes = new ResizeObserver(() => requestAnimationFrame(update));
  sizes.observe(box);
  sizes.observe(box.firstChild);
}
