#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Footpath
{
    /// <summary>A character that walks, is dragged and falls. Its first command must be <c>start</c>.</summary>
    public sealed class Actor : IDisposable
    {
        private readonly Native.ActorHandle handle = Native.footpath_actor_new();
        private readonly Native.NavigatorHandle navigator;

        /// <summary>Creates an actor whose questions a navigator answers. Without one, they are in its responses.</summary>
        public Actor(Navigator? navigator)
        {
            this.navigator = navigator?.Handle ?? Native.NavigatorHandle.None;
        }

        /// <summary>Gives it an encoded ActorCommand, and returns the encoded ActorResponse.</summary>
        /// <exception cref="FootpathException">The command was refused.</exception>
        public byte[] Call(ReadOnlySpan<byte> command)
        {
            ref byte first = ref MemoryMarshal.GetReference(command);
            return Native.Encoded(Native.footpath_actor_call(handle, navigator, ref first, (UIntPtr)command.Length, out Native.Bytes answer), answer);
        }

        /// <summary>Does the same in JSON.</summary>
        /// <exception cref="FootpathException">The command was refused.</exception>
        public string CallJson(string command) =>
            Native.Json(Native.footpath_actor_call_json(handle, navigator, Native.Text(command, nameof(command)), out Native.Bytes answer), answer);

        /// <summary>Frees the actor, and leaves its navigator alone.</summary>
        public void Dispose() => handle.Dispose();
    }
}
