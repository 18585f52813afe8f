package dev.pawl.harness;

import dev.pawl.storage.DurableFiles;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.Message;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.ActiveMQServers;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/** A real, persistent Artemis broker in this JVM, by default on a loopback port. */
public final class Artemis implements AutoCloseable {
    private final Path directory = Files.createTempDirectory("pawl-broker-");
    private final String host;
    private final int port;
    private ActiveMQServer server;

    public Artemis() throws Exception {
        this("127.0.0.1");
    }

    public Artemis(String host) throws Exception {
        this.host = host;
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName(host))) {
            port = socket.getLocalPort();
        }
        start();
    }

    public void start() throws Exception {
        Configuration configuration = new ConfigurationImpl()
                .setSecurityEnabled(false)
                .setJMXManagementEnabled(false)
                .setJournalType(JournalType.NIO)
                .setMaxDiskUsage(-1)
                .setConnectionTtlCheckInterval(200)
                .addAddressSetting("#", new AddressSettings().setMaxDeliveryAttempts(-1))
                .addAcceptorConfiguration("tcp", url());
        configuration.setBrokerInstance(directory.toFile());
        server = ActiveMQServers.newActiveMQServer(configuration);
        server.start();
    }

    public void stop() throws Exception {
        server.stop();
    }

    public String url() {
        return "tcp://" + host + ":" + port;
    }

    /** Its entry in connections.yaml. The broker gives up a frozen client after two seconds, and not a minute. */
    public String yaml() {
        return "{jms: \"" + url() + "?connectionTTL=2000&clientFailureCheckPeriod=400\"}";
    }

    /** Does the work in one transaction. */
    public void with(Consumer<JMSContext> work) {
        try (ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory(url());
                JMSContext context = factory.createContext(JMSContext.SESSION_TRANSACTED)) {
            work.accept(context);
            context.commit();
        }
    }

    public void send(String queue, int count, IntFunction<String> body) {
        with(context -> {
            JMSProducer producer = context.createProducer();
            jakarta.jms.Queue destination = context.createQueue(queue);
            for (int number = 1; number <= count; number++) {
                producer.send(destination, body.apply(number));
                if (number % 5000 == 0) {
                    context.commit();
                }
            }
        });
    }

    /** Takes all that the queue holds. */
    public List<Message> drain(String queue) {
        long count = depth(queue);
        List<Message> messages = new ArrayList<>();
        with(context -> {
            JMSConsumer consumer = context.createConsumer(context.createQueue(queue));
            while (messages.size() < count) {
                messages.add(consumer.receive());
            }
        });
        return messages;
    }

    public static List<String> bodies(List<Message> messages) throws JMSException {
        List<String> bodies = new ArrayList<>();
        for (Message message : messages) {
            bodies.add(message.getBody(String.class));
        }
        return bodies;
    }

    /** Messages that are not acknowledged, whether delivered or not. */
    public long depth(String name) {
        Queue queue = server.locateQueue(name);
        return queue == null ? 0 : queue.getMessageCount();
    }

    @Override
    public void close() throws Exception {
        stop();
        DurableFiles.deleteTree(directory);
    }
}
