/**
 * The rules: what each input does to the runs, said as journal records. It knows no I/O, thread, clock or random
 * number, so that a seed replays any history.
 */
package dev.pawl.engine;
