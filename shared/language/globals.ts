/** The names that a plan may use without defining them. */
export const PLAN_GLOBALS: ReadonlySet<string> = new Set(
  `params console Promise Intl Object Array String Number Boolean BigInt Symbol Math JSON Date RegExp Map Set
  Error TypeError RangeError SyntaxError ReferenceError undefined NaN Infinity parseInt parseFloat isNaN isFinite
  encodeURI decodeURI encodeURIComponent decodeURIComponent atob btoa structuredClone`.split(/\s+/),
);

/** Array methods that run a callback for each item. */
export const ITERATING_METHODS: ReadonlySet<string> = new Set(
  "map flatMap forEach filter find findIndex findLast findLastIndex some every reduce reduceRight".split(" "),
);

export const PROMISE_METHODS: ReadonlySet<string> = new Set(["then", "catch", "finally"]);
