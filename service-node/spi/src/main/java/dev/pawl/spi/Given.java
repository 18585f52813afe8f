package dev.pawl.spi;

import java.util.List;
import java.util.Map;

/**
 * A value as a user wrote it. Asked for a form that it does not have, it reports that, and gives something harmless.
 */
public interface Given {
    /** Reports an empty one. */
    String text();

    String textOrEmpty();

    boolean flag();

    int integer(int least, int most);

    /** One of the words, in whichever letter case it was written. */
    String oneOf(List<String> words);

    /** A map of names to texts. It reports a password among them, since folders are stored and shown. */
    Map<String, String> settings();

    /** Reports a fault at the value's line. */
    void error(String message);
}
