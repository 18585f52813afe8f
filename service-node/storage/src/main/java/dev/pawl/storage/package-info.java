/**
 * The directory that all nodes share: the journal, history, logs, folder versions, and what is known of each worker.
 * It keeps bytes safe and knows no workflow rule. Calls block; none starts a thread.
 */
@NullMarked
package dev.pawl.storage;

import org.jspecify.annotations.NullMarked;
