package dev.pawl.spi.capture;

import dev.pawl.spi.Place;

/**
 * A session's source of changes.
 *
 * @param table SCHEMA.TABLE
 * @param snapshot whether a cold start first reads the rows that are there
 * @param ignoresCascades whether the user accepts that the log lacks what cascading foreign keys do
 */
public record CapturedSource(String name, String table, boolean snapshot, boolean ignoresCascades, Place place) {}
