package dev.pawl.spi.database;

/** How the rows that a statement is given get into a table. */
public enum Route {
    DIRECT,
    /** Through a view or past row security, so that the table need not show the rows that it takes. */
    FILTERED,
    /** A rule makes other statements of it, which may act otherwise on many rows at once than on each alone. */
    REWRITTEN
}
