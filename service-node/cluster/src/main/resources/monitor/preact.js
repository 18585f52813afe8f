// Preact comes as classic scripts, as its modules would need an import map, which the content security policy forbids.

const libraries =
  /** @type {typeof globalThis & {preact: typeof import('preact'), preactHooks: typeof import('preact/hooks')}} */ (
    globalThis
  );

export const { h, render, Fragment } = libraries.preact;
export const { useEffect, useLayoutEffect, useMemo, useRef, useState } = libraries.preactHooks;
