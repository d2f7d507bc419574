//! What a model written in JavaScript reports, classified as a native one's would be.
