package dev.pawl.app.node;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.OutputStreamAppender;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.spi.ContextAwareBase;
import java.io.OutputStream;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Map;
import org.slf4j.LoggerFactory;

/**
 * Sends the log to standard error. This is code and not a logback.xml because parsing one takes a fifth of a second of
 * every start; {@code -Dlogback.configurationFile} replaces it.
 */
public final class Logging extends ContextAwareBase implements Configurator {
    private static final String OWN_FILE = "logback.configurationFile";
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSS'Z'").withZone(ZoneOffset.UTC);
    private static final Map<String, Level> LEVELS = Map.of(
            Logger.ROOT_LOGGER_NAME,
            Level.WARN,
            "dev.pawl",
            Level.INFO,
            // These two print a stack trace for each attempt to reconnect. The state manager says it once.
            "org.apache.zookeeper",
            Level.ERROR,
            "org.apache.curator",
            Level.OFF,
            "org.apache.curator.framework.state.ConnectionStateManager",
            Level.INFO);

    @Override
    public ExecutionStatus configure(LoggerContext loggers) {
        if (System.getProperty(OWN_FILE) != null) {
            return ExecutionStatus.INVOKE_NEXT_IF_ANY;
        }
        LEVELS.forEach((name, level) -> loggers.getLogger(name).setLevel(level));
        writeTo(loggers, System.err);
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    public static void setLevel(String logger, String level) {
        if (System.getProperty(OWN_FILE) == null) {
            loggers().getLogger(logger).setLevel(Level.toLevel(level));
        }
    }

    /** For a command whose terminal is for its user. */
    public static void divertTo(OutputStream stream) {
        writeTo(loggers(), stream);
    }

    private static LoggerContext loggers() {
        return (LoggerContext) LoggerFactory.getILoggerFactory();
    }

    private static void writeTo(LoggerContext loggers, OutputStream stream) {
        LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
        encoder.setLayout(new Line());
        OutputStreamAppender<ILoggingEvent> appender = new OutputStreamAppender<>();
        appender.setContext(loggers);
        appender.setName("log");
        appender.setEncoder(encoder);
        appender.setOutputStream(stream);
        appender.start();
        Logger root = loggers.getLogger(Logger.ROOT_LOGGER_NAME);
        root.detachAppender("log");
        root.addAppender(appender);
    }

    private static final class Line extends LayoutBase<ILoggingEvent> {
        @Override
        public String doLayout(ILoggingEvent event) {
            String source =
                    event.getLoggerName().substring(event.getLoggerName().lastIndexOf('.') + 1);
            // A message may quote what a user wrote, which must not pass for a line of its own.
            String message = String.valueOf(event.getFormattedMessage())
                    .replace("\r", "")
                    .replace("\n", "\n    ");
            String trace =
                    event.getThrowableProxy() == null ? "" : ThrowableProxyUtil.asString(event.getThrowableProxy());
            return TIME.format(event.getInstant()) + " " + event.getLevel() + " " + source + ": " + message + "\n"
                    + trace;
        }
    }
}
