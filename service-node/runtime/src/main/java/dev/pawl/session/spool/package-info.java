/**
 * A target's rows on shared storage, as checksummed batches in chunk files. It knows neither where they came from nor
 * where they go.
 */
@NullMarked
package dev.pawl.session.spool;

import org.jspecify.annotations.NullMarked;
