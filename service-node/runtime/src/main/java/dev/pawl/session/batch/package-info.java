/** A session whose sources end: it spools, seals, and then loads with checkpoints. It knows nothing of real time. */
@NullMarked
package dev.pawl.session.batch;

import org.jspecify.annotations.NullMarked;
