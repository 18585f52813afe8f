/** How every part starts its threads. It knows nothing else of Pawl. */
package dev.pawl.threads;
