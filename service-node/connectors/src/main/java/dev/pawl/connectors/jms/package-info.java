/** Jakarta Messaging brokers. It uses only the SPI. */
@NullMarked
package dev.pawl.connectors.jms;

import org.jspecify.annotations.NullMarked;
