package dev.pawl.app.doctor;

import dev.pawl.api.Refusal;
import dev.pawl.client.Unreachable;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.ArrayList;
import java.util.List;

/** The findings of {@code pawl doctor}. */
final class Findings {
    enum Level {
        OK,
        WARNING,
        FAULT
    }

    /** A check that reports what it finds, or fails with a message for a person. */
    interface Check {
        void run() throws IOException, InterruptedException;
    }

    record Finding(Level level, String subject, String text) {}

    private final List<Finding> all = new ArrayList<>();

    void add(Level level, String subject, String text) {
        all.add(new Finding(level, subject, text));
    }

    /** Reports a measurement, with the advice too unless it is good. */
    void judge(String subject, String fact, boolean good, Level otherwise, String advice) {
        add(good ? Level.OK : otherwise, subject, good ? fact : fact + "; " + advice);
    }

    /** Runs a check, whose failure is a fault and does not stop the others. */
    void attempt(String subject, Check check) throws InterruptedException {
        try {
            check.run();
        } catch (IOException e) {
            add(Level.FAULT, subject, e instanceof FileSystemException ? e.toString() : String.valueOf(e.getMessage()));
        } catch (Refusal | Unreachable e) {
            add(Level.FAULT, subject, String.valueOf(e.getMessage()));
        }
    }

    List<Finding> all() {
        return all;
    }
}
