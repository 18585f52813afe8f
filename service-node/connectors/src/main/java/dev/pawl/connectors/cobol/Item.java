package dev.pawl.connectors.cobol;

import dev.pawl.spi.SessionException;
import java.util.ArrayList;
import java.util.List;

/** An entry of a copybook, with those below it. */
final class Item {
    final int level;
    /** Empty for a filler. */
    final String name;

    final String place;
    final List<Item> children = new ArrayList<>();
    String picture = "";
    /** As it is written here or in a group above, with COMP for COMPUTATIONAL. */
    String usage = "DISPLAY";

    String redefines = "";
    boolean signLeads;
    boolean signSeparate;
    boolean synchronised;
    /** 0 unless it is a table. */
    int most;

    int least;
    /** The item that counts the table's entries, and then the groups that it is in; empty for a fixed table. */
    List<String> dependsOn = List.of();

    Item(int level, String name, String place) {
        this.level = level;
        this.name = name;
        this.place = place;
    }

    SessionException fault(String predicate) {
        return new SessionException(place + ": " + (name.isEmpty() ? "the filler" : name) + " " + predicate);
    }
}
