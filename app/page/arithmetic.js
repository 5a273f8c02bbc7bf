// What the page works out for its layout. The figures themselves are the service's.

export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The lower one of two in the middle. */
export const median = (values) =>
  values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) / 2)];

/** Unlike `Math.min(...values)`, this takes any number of values. */
export const extent = (values) => ({
  min: values.reduce((a, b) => Math.min(a, b), Infinity),
  max: values.reduce((a, b) => Math.max(a, b), -Infinity),
});
