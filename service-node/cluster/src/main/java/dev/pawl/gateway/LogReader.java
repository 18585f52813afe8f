package dev.pawl.gateway;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import dev.pawl.api.Refusal;
import dev.pawl.ids.RunId;
import dev.pawl.storage.Logs;
import dev.pawl.v1.LogMatches;
import dev.pawl.v1.LogPage;
import dev.pawl.v1.ReadLogRequest;
import dev.pawl.v1.Reason;
import dev.pawl.v1.SearchLogRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/** Pages and searches a log of any size, in memory that does not depend on that size. */
final class LogReader {
    private static final int PAGE_BYTES = 256 << 10;
    private static final int MOST_PAGE_BYTES = 1 << 20;
    private static final int LONGEST_CHARACTER = 4;
    private static final int LONGEST_WAIT_MILLIS = 30_000;
    private static final Duration POLL = Duration.ofMillis(50);
    private static final long SEARCH_BYTES = 128 << 20;
    private static final int MOST_MATCHES = 200;
    private static final int LONGEST_SEARCH = 1000;
    private static final int MATCH_CONTEXT = 300;

    private final Logs logs;

    /** Each follower holds a thread. One that finds no room waits a moment only, and asks again. */
    private final Semaphore followers = new Semaphore(128);

    LogReader(Logs logs) {
        this.logs = logs;
    }

    LogPage read(ReadLogRequest request) throws IOException {
        int limit = Math.max(LONGEST_CHARACTER, PageSizes.within(request.getMaxBytes(), PAGE_BYTES, MOST_PAGE_BYTES));
        if (request.getBackwards()) {
            return before(request, limit);
        }
        LogPage page = after(request, limit);
        boolean following = followers.tryAcquire();
        try {
            int wait = PageSizes.within(request.getWaitMillis(), 0, following ? LONGEST_WAIT_MILLIS : 1);
            long deadline = System.nanoTime() + Duration.ofMillis(wait).toNanos();
            while (page.getText().isEmpty() && System.nanoTime() < deadline) {
                Uninterruptibles.sleepUninterruptibly(POLL);
                page = after(request, limit);
            }
            return page;
        } finally {
            followers.release(following ? 1 : 0);
        }
    }

    private LogPage after(ReadLogRequest request, int limit) throws IOException {
        long offset = PageSizes.offset(request.getOffset());
        Logs.Slice slice = logs.read(new RunId(request.getRunId()), request.getLogId(), offset, limit);
        long start = Math.min(offset, slice.size());
        ByteString bytes = slice.bytes();
        int lineEnd = start + bytes.size() < slice.size() ? lastLineEnd(bytes) : 0;
        return page(bytes.substring(0, lineEnd > 0 ? lineEnd : wholeCharacters(bytes)), start, slice.size());
    }

    private LogPage before(ReadLogRequest request, int limit) throws IOException {
        long size = logs.read(new RunId(request.getRunId()), request.getLogId(), 0, 0)
                .size();
        long end = Math.min(PageSizes.offset(request.getOffset()), size);
        long start = Math.max(0, end - limit);
        ByteString bytes = logs.read(new RunId(request.getRunId()), request.getLogId(), start, (int) (end - start))
                .bytes();
        int from = start == 0 ? 0 : firstLineStart(bytes);
        ByteString lines = bytes.substring(from);
        return page(lines.substring(0, wholeCharacters(lines)), start + from, size);
    }

    private static LogPage page(ByteString bytes, long offset, long size) {
        return LogPage.newBuilder()
                .setText(bytes.toStringUtf8())
                .setOffset(offset)
                .setNextOffset(offset + bytes.size())
                .setSize(size)
                .build();
    }

    /** Where the last whole line ends; 0 when there is none. */
    private static int lastLineEnd(ByteString bytes) {
        int end = bytes.size();
        while (end > 0 && bytes.byteAt(end - 1) != '\n') {
            end--;
        }
        return end;
    }

    /** Where the second line starts or, if there is only one, its first whole character. */
    private static int firstLineStart(ByteString bytes) {
        for (int index = 0; index < bytes.size() - 1; index++) {
            if (bytes.byteAt(index) == '\n') {
                return index + 1;
            }
        }
        int start = 0;
        while (start < Math.min(bytes.size(), LONGEST_CHARACTER - 1) && continuesCharacter(bytes.byteAt(start))) {
            start++;
        }
        return start;
    }

    /** The length without a last character whose bytes have not all come. */
    private static int wholeCharacters(ByteString bytes) {
        for (int present = 1; present < LONGEST_CHARACTER && present <= bytes.size(); present++) {
            byte first = bytes.byteAt(bytes.size() - present);
            if (!continuesCharacter(first)) {
                int needed = Integer.numberOfLeadingZeros(~first << 24);
                return needed > present && needed <= LONGEST_CHARACTER ? bytes.size() - present : bytes.size();
            }
        }
        return bytes.size();
    }

    private static boolean continuesCharacter(byte value) {
        return (value & 0xC0) == 0x80;
    }

    LogMatches search(SearchLogRequest request) throws IOException {
        if (request.getText().isEmpty() || request.getText().length() > LONGEST_SEARCH) {
            throw new Refusal(Reason.BAD_REQUEST, "search for 1 to " + LONGEST_SEARCH + " characters");
        }
        String wanted = folded(request.getTextBytes());
        LogMatches.Builder found = LogMatches.newBuilder();
        long first = PageSizes.offset(request.getOffset());
        long offset = first;
        do {
            Logs.Slice slice = logs.read(new RunId(request.getRunId()), request.getLogId(), offset, PAGE_BYTES);
            offset = Math.min(offset, slice.size());
            offset += searchBlock(slice, offset, wanted, found);
            found.setSize(slice.size());
        } while (offset < found.getSize() && offset - first < SEARCH_BYTES && found.getMatchesCount() < MOST_MATCHES);
        return found.setNextOffset(offset).build();
    }

    /** Adds the block's matches, and gives the number of its bytes that are done with. */
    private static int searchBlock(Logs.Slice slice, long offset, String wanted, LogMatches.Builder found) {
        ByteString bytes = slice.bytes();
        int end = bytes.size();
        if (offset + end < slice.size()) {
            // Within a line longer than the block, blocks overlap, so that no match falls between two.
            int lineEnd = lastLineEnd(bytes);
            end = lineEnd > 0 ? lineEnd : end - (wanted.length() - 1);
        }
        String block = folded(bytes);
        int at = block.indexOf(wanted);
        while (at >= 0 && at < end) {
            int newline = block.indexOf('\n', at);
            int lineEnd = newline < 0 ? block.length() : newline;
            int from = Math.max(block.lastIndexOf('\n', at - 1) + 1, at - MATCH_CONTEXT);
            int to = Math.min(lineEnd, at + wanted.length() + MATCH_CONTEXT);
            found.addMatchesBuilder()
                    .setOffset(offset + from)
                    .setLine(bytes.substring(from, to).toString(UTF_8));
            if (found.getMatchesCount() == MOST_MATCHES) {
                return Math.min(lineEnd + 1, block.length());
            }
            at = block.indexOf(wanted, lineEnd + 1);
        }
        return end;
    }

    /** One character for each byte, so that positions are offsets, with A to Z in lower case. */
    private static String folded(ByteString text) {
        byte[] bytes = text.toByteArray();
        for (int index = 0; index < bytes.length; index++) {
            int value = bytes[index];
            bytes[index] = (byte) (value | ((('A' - 1 - value) & (value - 'Z' - 1)) >> 31 & 0x20));
        }
        return new String(bytes, ISO_8859_1);
    }
}
