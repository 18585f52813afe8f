package dev.pawl.spi.database;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import javax.net.SocketFactory;
import jdk.net.ExtendedSocketOptions;

/**
 * Sockets that find out within a minute that the other host has gone, where Linux by itself waits two hours. A slow
 * query is not mistaken for that, since the other kernel answers the probes. The driver makes it by name.
 */
public final class WatchfulSockets extends SocketFactory {
    public static final int IDLE_SECONDS = 30;
    public static final int PROBE_SECONDS = 10;
    public static final int PROBES = 3;

    @Override
    public Socket createSocket() throws IOException {
        return watched(new Socket());
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
        return watched(new Socket(host, port));
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
        return watched(new Socket(host, port));
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress local, int localPort) throws IOException {
        return watched(new Socket(host, port, local, localPort));
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) throws IOException {
        return watched(new Socket(host, port, local, localPort));
    }

    private static Socket watched(Socket socket) throws IOException {
        return socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, IDLE_SECONDS)
                .setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, PROBE_SECONDS)
                .setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, PROBES);
    }
}
