package dev.pawl.api;

/** Text that users gave, in what Pawl prints. */
public final class UsersText {
    private UsersText() {}

    /** Users' text must neither break the layout nor steer the terminal. */
    public static String oneLine(String text) {
        return text.replaceAll("\\p{Cc}+", " ");
    }
}
