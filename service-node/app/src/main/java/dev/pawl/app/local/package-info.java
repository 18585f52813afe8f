/** Clusters on one machine, for pawl run, pawl cluster and the demo. */
@NullMarked
package dev.pawl.app.local;

import org.jspecify.annotations.NullMarked;
