package dev.pawl.connectors.jms;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.stream.StreamWriter;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.Session;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Hashtable;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import javax.naming.CommunicationException;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import javax.naming.NoInitialContextException;
import javax.naming.ServiceUnavailableException;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.jspecify.annotations.Nullable;

/** One transacted session with a broker that connections.yaml names, made when first needed and again after a loss. */
public final class Broker implements AutoCloseable {

    // IBM MQ gives its reason only in a linked exception of its own, whose message has these names in every language.
    private static final String MQ_TOO_MANY = "MQRC_SYNCPOINT_LIMIT_REACHED";
    private static final List<String> MQ_TOO_LARGE = List.of("MQRC_MSG_TOO_BIG_FOR_", "MQRC_DATA_LENGTH_ERROR");

    private static final List<Class<?>> LASTING =
            List.of(JMSSecurityException.class, InvalidDestinationException.class, MessageFormatException.class);
    private static final Map<Class<?>, Function<String, Object>> PROPERTY_TYPES = Map.of(
            String.class, text -> text,
            int.class, Integer::valueOf,
            long.class, Long::valueOf,
            boolean.class, Boolean::valueOf);

    private final Host host;
    private final Endpoint definition;
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private AtomicReference<@Nullable JMSException> broken = new AtomicReference<>();
    private @Nullable Session session;
    private final int readAheadBytes;

    interface Work<T> {
        T run(Session session) throws JMSException;
    }

    /** @param readAheadBytes for the bundled client, unless its URL says how much */
    Broker(Host host, Endpoint definition, int readAheadBytes) {
        this.host = host;
        this.definition = definition;
        this.readAheadBytes = readAheadBytes;
    }

    /** @param doing starts the message of an error */
    <T> T work(String doing, Work<T> work) {
        try {
            return work.run(session());
        } catch (JMSException e) {
            throw failure(doing, e);
        }
    }

    void commit(String doing) {
        work(doing, open -> {
            open.commit();
            return true;
        });
    }

    /** Throws if the connection has broken, which some providers' consumers would show only as silence. */
    public void checkUnbroken() throws JMSException {
        JMSException failure = broken.get();
        if (failure != null) {
            throw failure;
        }
    }

    private Session session() throws JMSException {
        checkUnbroken();
        if (session == null) {
            // JNDI, and many a provider, find their classes through the thread's loader.
            Thread thread = Thread.currentThread();
            ClassLoader before = thread.getContextClassLoader();
            thread.setContextClassLoader(host.drivers());
            try {
                session = connect();
            } finally {
                thread.setContextClassLoader(before);
            }
        }
        return session;
    }

    /** What to throw for an error: an {@link Outage}, unless trying again cannot help. */
    public RuntimeException failure(String doing, JMSException e) {
        String cause = describe(e);
        String message = doing + " (connection " + definition.name() + "): " + cause;
        if (cause.contains(MQ_TOO_MANY)) {
            return new StreamWriter.TooMany(message, "the queue manager's MAXUMSGS");
        }
        return LASTING.stream().anyMatch(kind -> kind.isInstance(e))
                        || MQ_TOO_LARGE.stream().anyMatch(cause::contains)
                ? new SessionException(message)
                : new Outage(definition, cause, Duration.ZERO);
    }

    /** Gives back what was received and not committed. */
    @Override
    public void close() {
        session = null;
        broken = new AtomicReference<>();
        while (!opened.isEmpty()) {
            try {
                opened.pop().close();
            } catch (Exception alreadyLost) {
                continue;
            }
        }
    }

    private Session connect() throws JMSException {
        ConnectionFactory factory = factory();
        jakarta.jms.Connection connection = definition.user() == null
                ? factory.createConnection()
                : factory.createConnection(definition.user(), host.password(definition));
        opened.push(connection);
        connection.setExceptionListener(broken::set);
        connection.start();
        return connection.createSession(true, Session.SESSION_TRANSACTED);
    }

    private String describe(Exception e) {
        Throwable linked = e instanceof JMSException jms && jms.getLinkedException() != null
                ? jms.getLinkedException()
                : e.getCause();
        String cause = e.getMessage() + (linked == null ? "" : ": " + linked.getMessage());
        String password = host.password(definition);
        return password == null || password.isEmpty() ? cause : cause.replace(password, "***");
    }

    private ConnectionFactory factory() {
        try {
            if (!jndi().isEmpty()) {
                return lookUp();
            }
            Object factory = definition.addressKey().equals(Jms.ARTEMIS.name())
                    ? artemis(definition.address())
                    : Class.forName(definition.address(), true, host.drivers())
                            .asSubclass(ConnectionFactory.class)
                            .getConstructor()
                            .newInstance();
            if (factory instanceof AutoCloseable closeable) {
                opened.push(closeable);
            }
            for (Map.Entry<String, String> property : definition.properties().entrySet()) {
                set(factory, property.getKey(), property.getValue());
            }
            return (ConnectionFactory) factory;
        } catch (CommunicationException | ServiceUnavailableException e) {
            throw new Outage(definition, describe(e), Duration.ZERO);
        } catch (NoInitialContextException e) {
            throw refusal(describe(e) + "; check java.naming.factory.initial, and put the provider's jars into the"
                    + " drivers directory");
        } catch (ClassNotFoundException | NoClassDefFoundError e) {
            throw refusal(
                    "there is no class " + e.getMessage() + "; put the provider's jars into the drivers directory");
        } catch (ClassCastException e) {
            throw refusal(definition.address()
                    + " is not a jakarta.jms.ConnectionFactory; use the provider's Jakarta client");
        } catch (NamingException | ReflectiveOperationException | IllegalArgumentException | IllegalStateException e) {
            throw refusal(describe(e));
        }
    }

    private Map<String, String> jndi() {
        return definition.options().get(Jms.JNDI).orElse(Map.of());
    }

    private ConnectionFactory artemis(String url) {
        ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory(url);
        if (factory.getConsumerWindowSize() == ActiveMQClient.DEFAULT_CONSUMER_WINDOW_SIZE) {
            factory.setConsumerWindowSize(Math.max(readAheadBytes, factory.getConsumerWindowSize()));
        }
        return factory;
    }

    /** The names come from connections.yaml, whose author can already run commands on the node. */
    @SuppressWarnings("BanJNDI")
    private ConnectionFactory lookUp() throws NamingException {
        InitialContext names = new InitialContext(new Hashtable<>(jndi()));
        opened.push(names::close);
        return (ConnectionFactory) names.lookup(definition.address());
    }

    private void set(Object factory, String name, String value) throws ReflectiveOperationException {
        Method setter = Arrays.stream(factory.getClass().getMethods())
                .filter(method -> method.getName().equalsIgnoreCase("set" + name))
                .filter(method -> method.getParameterCount() == 1)
                .filter(method -> PROPERTY_TYPES.containsKey(method.getParameterTypes()[0]))
                .findFirst()
                .orElseThrow(() -> refusal(factory.getClass().getSimpleName() + " has no property " + name));
        setter.invoke(
                factory,
                Objects.requireNonNull(PROPERTY_TYPES.get(setter.getParameterTypes()[0]))
                        .apply(value));
    }

    private SessionException refusal(String cause) {
        return new SessionException(definition.place() + ": cannot connect to " + definition.name() + ": " + cause);
    }
}
