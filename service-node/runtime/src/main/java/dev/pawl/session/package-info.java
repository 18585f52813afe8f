/**
 * The data path. A batch session reads its sources through its mapping into a spool, seals that, and then loads it,
 * so that recovery never has to read a source again. It runs only in a runner, and knows no workflow rule.
 */
@NullMarked
package dev.pawl.session;

import org.jspecify.annotations.NullMarked;
