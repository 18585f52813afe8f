package dev.pawl.gateway;

/** Reads the sizes that requests ask for. They are unsigned, and 0 asks for the default. */
final class PageSizes {
    private PageSizes() {}

    static int pageSize(int asked) {
        return within(asked, 100, 1000);
    }

    static int within(int asked, int standard, int most) {
        return asked == 0 ? standard : (int) Math.min(Integer.toUnsignedLong(asked), most);
    }

    /** An offset too large for a signed number is past any end. */
    static long offset(long asked) {
        return asked < 0 ? Long.MAX_VALUE : asked;
    }
}
