export { useEffect, useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } from './vendor/hooks.js';
export { Fragment, h, render } from './vendor/preact.js';
